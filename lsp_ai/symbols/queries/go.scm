(function_declaration name: (_) @function) @scope.function
(method_declaration name: (_) @function) @scope.function
[(func_literal) (function_type) (method_elem)] @scope.function
[
  (block) (if_statement) (for_statement) (expression_switch_statement) (type_switch_statement)
  (expression_case) (type_case) (default_case) (communication_case)
] @scope
(function_declaration body: (_) @scope.none)
(method_declaration body: (_) @scope.none)
(func_literal body: (_) @scope.none)
(type_spec name: (_) @class) @scope.class

[(identifier) (type_identifier) (package_identifier)] @name
(package_clause (_) @other)
(selector_expression operand: (_) @owner field: (_) @member)
(qualified_type package: (_) @owner name: (_) @member)
(composite_literal
  type: [(type_identifier) (qualified_type) (generic_type)] @owner.type
  body: (literal_value (keyed_element . (literal_element (identifier) @member))))
(literal_element (literal_value (keyed_element . (literal_element (identifier) @member))))
(field_declaration name: (_) @field)
(method_elem name: (_) @field)
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner.type)) name: (_) @field)

(function_declaration name: (_) @declare.outer)
(type_spec name: (_) @declare.outer)
(parameter_declaration name: (_) @declare.parameter)
(variadic_parameter_declaration name: (_) @declare.parameter)
(type_parameter_declaration name: (_) @declare.parameter)
(short_var_declaration left: (_) @declare.after) @statement
(var_spec name: (_) @declare.after) @statement
(const_spec name: (_) @declare.after) @statement
(range_clause left: (_) @declare.after ":=") @statement
(receive_statement left: (_) @declare.after ":=") @statement
(type_switch_statement alias: (_) @declare.after value: (_) @statement)

(parameter_declaration name: (_) @typed type: (_) @type)
(var_spec name: (_) @typed type: (_) @type)
(field_declaration name: (_) @typed type: (_) @type)
(short_var_declaration
  left: (expression_list . (identifier) @typed .)
  right: (expression_list [(composite_literal type: (_) @type) (unary_expression (composite_literal type: (_) @type))]))

; A package's name is the last word of its path.
(import_spec !name path: (interpreted_string_literal (_) @module @import.module)) @import.item @import.statement
(import_spec name: (package_identifier) @import.module path: (_ (_) @module)) @import.item @import.statement
(package_clause) @header

(comment) @comment
