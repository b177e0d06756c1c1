from secondkey_client.cli import main

raise SystemExit(main())
