(function_definition name: (_) @function) @scope.function

(variable_name) @name @private
(command_name (word) @name @space.function)

(function_definition name: (_) @name @declare.outer @space.function)
(variable_assignment name: (variable_name) @declare.global)
(for_statement variable: (_) @declare.global)
(declaration_command
  ["local" "declare" "typeset"]
  [(variable_name) @declare.function (variable_assignment name: (variable_name) @declare.function)])
(command
  name: (command_name) @_name
  argument: (word) @name @declare.global @private
  (#any-of? @_name "read" "mapfile" "readarray" "getopts"))

; It is set for that one program, which knows it by this name.
(command (variable_assignment name: (_) @other))

(comment) @comment
(binary_expression (word) @name @private)
(postfix_expression (word) @name @private)
(subscript index: (word) @name @private)
