(jsx_element
  open_tag: (jsx_opening_element name: (_) @tag.open)
  close_tag: (jsx_closing_element name: (_) @tag.close))

; A tag in lower case is the browser's, whatever variables there are.
(jsx_opening_element name: (identifier) @other (#match? @other "^[a-z]"))
(jsx_closing_element name: (identifier) @other (#match? @other "^[a-z]"))
(jsx_self_closing_element name: (identifier) @other (#match? @other "^[a-z]"))
