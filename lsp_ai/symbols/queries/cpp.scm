(lambda_expression) @scope.function
(lambda_expression declarator: (_ parameters: (_) @scope.none))
[(for_range_loop) (if_statement) (while_statement) (catch_clause)] @scope
(catch_clause parameters: (_) @scope.none)
(class_specifier name: (_) @class (base_class_clause)? @bases body: (_)) @scope.class

; A method that is defined outside its class.
(function_definition
  declarator: [
    (function_declarator declarator: (qualified_identifier scope: (_) @class))
    (_ (function_declarator declarator: (qualified_identifier scope: (_) @class)))
  ]) @scope.class
(function_declarator declarator: (qualified_identifier name: (identifier) @field))

(namespace_identifier) @name
(qualified_identifier scope: (_) @owner name: [(identifier) (type_identifier)] @member)
(field_declaration declarator: [(function_declarator) (_ (function_declarator))] @prototype)
(field_initializer (field_identifier) @member)

(class_specifier name: (_) @declare.outer body: (_))
(alias_declaration name: (_) @declare)
(optional_parameter_declaration declarator: (_) @declare.parameter)
(for_range_loop declarator: (_) @declare)

(qualified_identifier) @value
(function_declarator declarator: (destructor_name) @value)
(for_range_loop right: (_) @outside)
