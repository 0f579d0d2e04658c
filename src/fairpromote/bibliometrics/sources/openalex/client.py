"""The OpenAlex API, with timeouts, backoff and a clear stop when the day's budget is spent."""

import math
import re
from collections.abc import Callable
from time import sleep
from typing import Any

import httpx

from fairpromote._version import __version__
from fairpromote.errors import InputError

KEY_VARIABLE = "OPENALEX_API_KEY"
ATTEMPTS = 7
RESUME = "What was fetched is kept: run the same command again to go on."

_LONGEST_WAIT = 120
_DAY = 86_400
# The service answers 403, as well as 429, to a client that is too fast.
_WORTH_RETRYING = {403, 408, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524}


class OpenAlex:
    def __init__(self, url: str, key: str, timeout: float, say: Callable[[str], None]) -> None:
        self._key, self._say = key.strip(), say
        if not re.fullmatch(r"[!-~]*", self._key):  # the HTTP library would quote it in its error
            raise InputError(
                f"{KEY_VARIABLE} holds a space or an unusual character. Set it to the key alone."
            )
        headers = {"User-Agent": f"fairpromote/{__version__}"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host or address.query:
            raise InputError("--url must be an address that starts with https:// and has no query.")
        # httpx drops the key from a redirect that leaves the service.
        self._http = httpx.Client(base_url=address, headers=headers, timeout=timeout, follow_redirects=True)

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, parameters: dict[str, Any]) -> dict[str, Any] | None:
        """The answer as JSON, or None if there is no such thing."""
        trouble = ""
        for attempt in range(ATTEMPTS):
            wait = float(2**attempt)
            try:
                response = self._http.get(path, params=parameters)
                if response.status_code == 404:
                    return None
                if response.is_success and isinstance(body := response.json(), dict):
                    return body
            except (httpx.RequestError, ValueError) as error:  # a body cut short is a ValueError
                trouble = type(error).__name__
            else:
                trouble = f"HTTP {response.status_code}{self._message(response)}"
                wait = max(wait, self._asked_wait(response, trouble))
            if attempt < ATTEMPTS - 1:
                self._say(f"OpenAlex: {trouble}. Trying again in {wait:.0f} s.")
                sleep(wait)
        raise InputError(f"OpenAlex gave no usable answer in {ATTEMPTS} tries: {trouble}. {RESUME}")

    def _asked_wait(self, response: httpx.Response, trouble: str) -> float:
        """How long the service asks us to wait. Raises if waiting would not help."""
        if response.status_code not in _WORTH_RETRYING:
            advice = f" Check {KEY_VARIABLE}." if response.status_code == 401 else ""
            raise InputError(f"OpenAlex refused the request: {trouble}.{advice}")
        remaining, reset, retry = (
            _number(response.headers.get(name, ""))
            for name in ("X-RateLimit-Remaining", "X-RateLimit-Reset", "Retry-After")
        )
        wait = retry or 0
        if response.status_code == 429 and remaining is not None and remaining <= 0:
            wait = max(wait, math.inf if reset is None else reset)
        if response.status_code == 429 and wait > _LONGEST_WAIT:
            when = f" It renews in {wait // 3600:.0f} h {wait % 3600 // 60:.0f} min." if wait <= _DAY else ""
            advice = "" if self._key else f" A key in {KEY_VARIABLE} gives a larger one."
            raise InputError(f"Today's OpenAlex budget is spent.{when}{advice} {RESUME}")
        return min(wait, _LONGEST_WAIT)

    def _message(self, response: httpx.Response) -> str:
        try:
            message = str(response.json()["message"])
        except (ValueError, KeyError, TypeError):
            return ""
        return f" ({(message.replace(self._key, '[key]') if self._key else message)[:200]})"


def _number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"-?\d+(\.\d*)?", text.strip()) else None
