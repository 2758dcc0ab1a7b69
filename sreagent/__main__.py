from sreagent.cli.app import main

main()
