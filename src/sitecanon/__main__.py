from sitecanon.cli import main

main()
