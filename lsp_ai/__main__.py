from lsp_ai.cli import main

raise SystemExit(main())
