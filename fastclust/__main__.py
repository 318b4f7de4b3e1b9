"""Run the command as ``python -m fastclust``."""

from fastclust.cli import main

if __name__ == "__main__":
    main()
