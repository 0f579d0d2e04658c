from fairpromote.cli.process import start

start()
