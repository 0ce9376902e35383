from afk.cli.main import main

main()
