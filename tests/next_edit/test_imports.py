"""A name that was just written gets its import."""

import pytest

from tests.support.editing import after

# The user types the change after the ‸. Only the first file is open.
CASES = {
    "a module, among those of its kind": {
        "a.py": '"""Doc."""\nimport os\n«|import time\n»import zlib\n\nimport flask\n\nx = ‸«|time.time()»\n',
    },
    "the first of a file": {"a.py": '#!/bin/python\n"""Doc."""«|\n\nimport time»\n\n# Now.\nx = ‸«|time.time()»\n'},
    "not between a comment and its code": {"a.py": "«|import time\n\n»# Now.\nx = ‸«|time.time()»\n"},
    "under the name that others give it": {
        "a.py": "import flask\n«|import numpy as np\n»import yaml\nx = ‸«|np.zeros(3)»\n",
        "b.py": "import os, numpy as np\n",
    },
    "one of a list": {
        "a.py": "import os«|\nfrom typing import Optional»\nx: ‸«|Optional[int]»\n",
        "b.py": "from typing import (\n    Any,  # all\n    Optional,\n)\n",
    },
    "into the list that is there": {
        "a.py": "from typing import Any, «|List, »Set\nx: ‸«|List[int]»\n",
        "b.py": "from typing import List\n",
    },
    "into a list of lines": {
        "a.py": "from typing import (\n    Any«|,\n    List»,\n)\nx: ‸«|List[int]»\n",
        "b.py": "from typing import List\n",
    },
    "relative, from another folder": {
        "shop/web/a.py": "«|from ..cart import Cart\n»from .forms import Form\nx = ‸«|Cart()»\n",
        "shop/b.py": "from .cart import Cart\n",
        "shop/__init__.py": "\n",
        "shop/web/__init__.py": "\n",
    },
    "from its definition": {
        "a.py": "import os«|\nfrom shop.cart import Cart»\nx = ‸«|Cart()»\n",
        "shop/cart.py": "class Cart:\n    pass\n",
        "shop/__init__.py": "\n",
    },
    "TypeScript, with its path and its style": {
        "src/web/a.ts": "«|import type { Cart } from '../cart'\n»import { a } from './x'\nlet c: ‸«|Cart[]»\n",
        "src/b.ts": "import type { Bill, Cart } from './cart'\n",
    },
    "a default export": {
        "a.js": "'use strict';«|\n\nimport React from \"react\";»\n\n‸«|React.useId();»\n",
        "b.js": 'import React, { useState } from "react";\n',
    },
    "CommonJS": {
        "a.js": "«|const fs = require('fs')\n»const path = require('path')\n‸«|fs.open(path)»\n",
        "b.js": "const fs = require('fs')\n",
    },
    "Rust": {
        "a.rs": "«|use std::collections::HashMap;\n»use std::fmt;\nfn f() { ‸«|HashMap::new();» }\n",
        "b.rs": "use std::collections::{HashMap, HashSet};\n",
    },
    "Go": {
        "a.go": 'package a\n\nimport (\n\t"fmt"«|\n\t"net/http"»\n)\n\nfunc f() { ‸«|http.Get(x)» }\n',
        "b.go": 'package a\n\nimport "net/http"\n',
    },
    "Go's first": {
        "a.go": '// Licence.\n\npackage a«|\n\nimport "os"»\n\nfunc f() { ‸«|os.Exit(1)» }\n',
        "b.go": 'package a\n\nimport (\n\t"os"\n)\n',
    },
    "Java": {
        "A.java": "package a;«|\n\nimport java.util.List;»\n\nclass A { ‸«|List<A> all;» }\n",
        "B.java": "package a;\nimport java.util.List;\nclass B {}\n",
    },
    "PHP": {
        "a.php": "<?php\n\nnamespace App;«|\n\nuse Shop\\Cart;»\n\n‸«|new Cart();»\n",
        "b.php": "<?php\nuse Shop\\Cart;\n",
    },
}
UNWANTED = {
    "a parameter": {"a.py": "def f(time):\n    ‸«|time.sleep(1)»\n"},
    "a word that may be a variable": {"a.py": "x = ‸«|path + 1»\n", "b.py": "from os import path\n"},
    "a string": {"a.py": "x = ‸«|'time.sleep(1)'»\n"},
    "beside a wildcard": {"a.py": "from b import *\n‸«|time.sleep(1)»\n"},
    "imported in two ways": {
        "a.py": "‸«|Path(1)»\n",
        "b.py": "from pathlib import Path\n",
        "c.py": "from matplotlib.path import Path\n",
    },
    "known only to a private file": {
        "a.py": "‸«|Vault(1)»\n",
        "b.py": "from x import Vault\n",
        ".lspaiignore": "b.py\n",
    },
    "a word that one file defines": {"a.py": "x = ‸«|total + 1»\n", "b.py": "total = 1\n"},
    "a name that is still being typed": {"a.py": "x = ‸«|load_user»\n", "b.py": "from c import load_user\n"},
    "another file's own variable": {"a.py": "‸«|Vault(1)»\n", "b.py": "import os\ndef f(Vault):\n    pass\n"},
    "from the file itself": {"a.py": "‸«|Vault(1)»\n", "b.py": "from a import Vault\n"},
    "of the same package": {"A.java": "class A { ‸«|B b;» }\n", "B.java": "class B {}\n"},
}


@pytest.mark.parametrize("name", CASES)
def test_it_is_imported_as_the_workspace_does(editing, name):
    files = CASES[name]
    editing.begin(files)
    assert editing.take_all() == after(next(iter(files.values()))).replace("‸", "")


@pytest.mark.parametrize("name", UNWANTED)
def test_nothing_is_imported(editing, name):
    editing.begin(UNWANTED[name])
    assert editing.ask() == []


def test_each_name_of_a_paste_is_imported(editing):
    editing.open("import os\n\n")
    editing.paste("x = time.time()\ny = re.compile(x)\n", len(editing.text))
    assert editing.take_all().startswith("import os\nimport re\nimport time\n\nx = ")


def test_nothing_is_imported_into_a_notebooks_cell(editing):
    editing.uri = f"vscode-notebook-cell:{editing.client.root.as_uri().removeprefix('file://')}/a.ipynb#W1"
    document = {"uri": editing.uri, "languageId": "python", "version": 1, "text": "x = \n"}
    editing.client.notify("textDocument/didOpen", {"textDocument": document})
    editing.client.texts[editing.uri], editing.client.versions[editing.uri] = "x = \n", 1
    editing.retype("x = ", "x = time.time()")
    assert editing.ask() == []
