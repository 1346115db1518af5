"""`python -m verijury`."""

from verijury.cli.main import main

raise SystemExit(main())
