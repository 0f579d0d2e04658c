"""The OpenAlex API, with timeouts, retries and a clear stop when the day's budget is spent."""

import math
import re
from collections.abc import Callable
from time import sleep
from typing import Any

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from fairpromote._version import __version__
from fairpromote.errors import InputError

KEY_VARIABLE = "OPENALEX_API_KEY"
ATTEMPTS = 7
RESUME = "What was fetched is kept: run the same command again to go on."

_LONGEST_WAIT = 120
_DAY = 86_400
_WORTH_RETRYING = {408, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524}
_DOUBLING = wait_exponential()


class _PassingTrouble(Exception):
    def __init__(self, message: str, asked_wait: float = 0) -> None:
        super().__init__(message)
        self.asked_wait = asked_wait


class OpenAlex:
    def __init__(self, url: str, key: str, timeout: float, say: Callable[[str], None]) -> None:
        self._key = key.strip()
        if not re.fullmatch(r"[!-~]*", self._key):  # the HTTP library would quote it in its error
            raise InputError(
                f"{KEY_VARIABLE} holds a space or an unusual character. Set it to the key alone."
            )
        headers = {"User-Agent": f"fairpromote/{__version__}"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        # httpx drops the key from a redirect that leaves the service.
        self._http = httpx.Client(
            base_url=_address(url), headers=headers, timeout=timeout, follow_redirects=True
        )
        self._retrying = Retrying(
            retry=retry_if_exception_type(_PassingTrouble),
            stop=stop_after_attempt(ATTEMPTS),
            wait=lambda state: max(_DOUBLING(state), _trouble(state).asked_wait),
            before_sleep=lambda state: say(
                f"OpenAlex: {_trouble(state)}. Trying again in {state.upcoming_sleep:.0f} s."
            ),
            sleep=sleep,
            reraise=True,
        )

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, parameters: dict[str, Any]) -> Any:
        """The answer as JSON, or None if there is no such thing."""
        try:
            return self._retrying(self._get_once, path, parameters)
        except _PassingTrouble as trouble:
            raise InputError(
                f"OpenAlex gave no usable answer in {ATTEMPTS} tries: {trouble}. {RESUME}"
            ) from None

    def _get_once(self, path: str, parameters: dict[str, Any]) -> Any:
        try:
            response = self._http.get(path, params=parameters)
            if response.is_success:
                return response.json()
        except (httpx.RequestError, ValueError) as error:  # a body cut short is a ValueError
            raise _PassingTrouble(type(error).__name__) from None
        if response.status_code == 404:
            return None
        raise self._failure(response)

    def _failure(self, response: httpx.Response) -> Exception:
        trouble = f"HTTP {response.status_code}{self._message(response)}"
        if response.status_code not in _WORTH_RETRYING:
            advice = f" Check {KEY_VARIABLE}." if response.status_code in (401, 403) else ""
            return InputError(f"OpenAlex refused the request: {trouble}.{advice}")
        # Both limits say that nothing remains until midnight. Only the one on speed says when to try again.
        wait = _header(response, "Retry-After")
        if wait is None:
            is_spent = response.status_code == 429 and _header(response, "X-RateLimit-Remaining") == 0
            wait = (_header(response, "X-RateLimit-Reset") or math.inf) if is_spent else 0
        if response.status_code == 429 and wait > _LONGEST_WAIT:
            when = f" It renews in {wait // 3600:.0f} h {wait % 3600 // 60:.0f} min." if wait <= _DAY else ""
            advice = "" if self._key else f" A key in {KEY_VARIABLE} gives a larger one."
            return InputError(f"Today's OpenAlex budget is spent.{when}{advice} {RESUME}")
        return _PassingTrouble(trouble, min(wait, _LONGEST_WAIT))

    def _message(self, response: httpx.Response) -> str:
        try:
            message = str(response.json()["message"])
        except (ValueError, KeyError, TypeError):
            return ""
        if self._key:
            message = message.replace(self._key, "[key]")
        return f" ({message[:200]})"


def _address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host or address.query:
        raise InputError("--url must be an address that starts with https:// and has no query.")
    return address


def _trouble(state: RetryCallState) -> Any:
    return state.outcome and state.outcome.exception()


def _header(response: httpx.Response, name: str) -> float | None:
    """A header's number. A negative one counts as 0."""
    text = response.headers.get(name, "").strip()
    return max(float(text), 0) if re.fullmatch(r"-?\d+(\.\d*)?", text) else None
