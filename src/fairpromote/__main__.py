from fairpromote.cli.app import main

main()
