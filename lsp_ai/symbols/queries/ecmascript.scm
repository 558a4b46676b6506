(function_declaration name: (_) @function) @scope.function
(generator_function_declaration name: (_) @function) @scope.function
(method_definition name: (_) @function) @scope.function
[(function_expression) (generator_function) (arrow_function)] @scope.function
[(statement_block) (for_statement) (for_in_statement) (catch_clause) (switch_body)] @scope
(class_declaration name: (_) @class (class_heritage)? @bases) @scope.class
(class) @scope.class

(identifier) @name
[(shorthand_property_identifier) (shorthand_property_identifier_pattern)] @shorthand
[(property_identifier) (statement_identifier)] @other
(member_expression object: (_) @owner property: (_) @member)
(pair_pattern key: (property_identifier) @member)
(variable_declarator
  name: (object_pattern
    [(shorthand_property_identifier_pattern) @shorthand
     (object_assignment_pattern left: (shorthand_property_identifier_pattern) @shorthand)
     (pair_pattern key: (property_identifier) @member)])
  value: (_) @owner)
(object) @object
[(pair key: (property_identifier) @key) (method_definition name: (property_identifier) @key)]
(shorthand_property_identifier) @key
(class_body (method_definition name: (_) @field))
(assignment_expression left: (member_expression object: (this) property: (_) @field))

(function_declaration name: (_) @declare.outer)
(generator_function_declaration name: (_) @declare.outer)
(class_declaration name: (_) @declare.outer)
(function_expression name: (_) @declare)
(class name: (_) @declare)
(formal_parameters) @declare.parameter
(arrow_function parameter: (_) @declare.parameter)
(catch_clause parameter: (_) @declare)
(lexical_declaration (variable_declarator name: (_) @declare))
(variable_declaration (variable_declarator name: (_) @declare.function))
(for_in_statement kind: ["let" "const"] left: (_) @declare)
(for_in_statement kind: "var" left: (_) @declare.function)

(assignment_pattern right: (_) @value)
(object_assignment_pattern right: (_) @value)
[(computed_property_name) (decorator)] @value

(variable_declarator name: (identifier) @typed value: (new_expression constructor: (_) @type))
(variable_declarator name: (identifier) @typed value: [(string) (template_string) (array) (object) (number)] @literal)
(assignment_expression left: (member_expression property: (_) @typed) right: (new_expression constructor: (_) @type))

(import_statement) @import.statement
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @import !alias) @import.item))
  source: (string (string_fragment) @module))
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @imported alias: (_) @alias) @import.item))
  source: (string (string_fragment) @module))
(import_statement
  (import_clause [(identifier) @alias (namespace_import (identifier) @import.module)] @import.item)
  source: (string (string_fragment) @module))
(export_statement
  (export_clause (export_specifier name: (_) @import !alias))
  source: (string (string_fragment) @module))
(export_statement
  (export_clause (export_specifier name: (_) @imported alias: (_)))
  source: (string (string_fragment) @module))
(export_specifier alias: (_) @other @export.alias)
(lexical_declaration
  (variable_declarator
    name: (identifier) @alias @import.item
    value: (call_expression
      function: (identifier) @_name
      arguments: (arguments (string (string_fragment) @module))))
  (#eq? @_name "require")) @import.statement
[(comment) (hash_bang_line) (expression_statement . (string) .)] @header

(comment) @comment
