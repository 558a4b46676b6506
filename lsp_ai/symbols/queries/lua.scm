(function_declaration name: (_) @function) @scope.function
(function_definition) @scope.function
[(block) (for_statement) (repeat_statement)] @scope
(repeat_statement body: (_) @scope.none)

(identifier) @name
(dot_index_expression table: (_) @owner field: (_) @member)
(method_index_expression table: (_) @owner method: (_) @member)
((field name: (identifier) @other) @_field (#not-match? @_field "^\\["))

(function_declaration "local" name: (identifier) @declare.outer @private)
(function_declaration name: (identifier) @declare.global)
(parameters) @declare.parameter
(variable_declaration (variable_list name: (_) @declare.after @private)) @statement
(variable_declaration (assignment_statement (variable_list name: (_) @declare.after @private))) @statement
(assignment_statement (variable_list name: (identifier) @declare.global))
(for_generic_clause (variable_list) @declare.after) @statement
(for_numeric_clause name: (_) @declare.after) @statement

(comment) @comment
