from maiterm.cli.main import main

main()
