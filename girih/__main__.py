"""`python -m girih`."""

from girih.cli import main

if __name__ == "__main__":
    main()
