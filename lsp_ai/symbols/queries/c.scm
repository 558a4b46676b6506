(function_definition) @scope.function
(function_definition
  declarator: [
    (function_declarator declarator: (_) @function parameters: (_) @scope.none)
    (_ (function_declarator declarator: (_) @function parameters: (_) @scope.none))
    (_ (_ (function_declarator declarator: (_) @function parameters: (_) @scope.none)))
  ]) @scope.function
[(compound_statement) (for_statement) (parameter_list) (preproc_function_def)] @scope
(struct_specifier name: (_)? @class body: (_)) @scope.class
(union_specifier name: (_)? @class body: (_)) @scope.class

[(identifier) (type_identifier)] @name
(field_identifier) @field
(field_expression argument: (_) @owner field: (field_identifier) @member)
(field_designator (field_identifier) @member)

(function_definition declarator: (_) @declare.outer)
(struct_specifier name: (_) @declare.outer body: (_))
(union_specifier name: (_) @declare.outer body: (_))
(enum_specifier name: (_) @declare body: (_))
(enumerator name: (_) @declare)
(type_definition declarator: (_) @declare)
(preproc_def name: (_) @declare)
(preproc_function_def name: (_) @declare.outer)
(preproc_params) @declare.parameter
(declaration declarator: (_) @declare.after)
(parameter_declaration declarator: (_) @declare.parameter)
(declaration declarator: [(function_declarator) (_ (function_declarator))] @prototype)
(declaration (storage_class_specifier) @_kind declarator: (_) @prototype (#eq? @_kind "extern"))
(declaration (storage_class_specifier) @_kind declarator: (_) @private (#eq? @_kind "static"))
(function_definition (storage_class_specifier) @_kind declarator: (_) @private (#eq? @_kind "static"))

(parameter_list) @value
(init_declarator value: (_) @value)
(array_declarator size: (_) @value)

(parameter_declaration type: (_) @type declarator: [(identifier) @typed (_ (identifier) @typed)])
(declaration type: (_) @type declarator: (identifier) @typed)
(declaration type: (_) @type declarator: (_ declarator: [(identifier) @typed (_ (identifier) @typed)]))
(field_declaration type: (_) @type declarator: [(field_identifier) @typed (_ (field_identifier) @typed)])

(comment) @comment
(preproc_arg) @tokens
