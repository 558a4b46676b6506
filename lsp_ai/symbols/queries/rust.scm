(function_item name: (_) @function) @scope.function
(function_signature_item name: (_) @function) @scope.function
(closure_expression) @scope.function
[(block) (match_arm) (if_expression) (while_expression) (for_expression) (mod_item)] @scope
(impl_item trait: (_)? @bases type: (_) @class) @scope.class
(struct_item name: (_) @class) @scope.class
(enum_item name: (_) @class) @scope.class
(trait_item name: (_) @class) @scope.class

[(identifier) (type_identifier)] @name
(field_expression value: (_) @owner field: (field_identifier) @member)
(scoped_identifier path: (_) @owner name: (_) @member)
(scoped_type_identifier path: (_) @owner name: (_) @member)
(struct_expression name: (_) @owner.type body: (_ (field_initializer field: (_) @member)))
(struct_expression name: (_) @owner.type body: (_ (shorthand_field_initializer (identifier) @shorthand)))
(struct_pattern type: (_) @owner.type (field_pattern name: (field_identifier) @member))
(struct_pattern type: (_) @owner.type (field_pattern name: (shorthand_field_identifier) @shorthand))
(field_declaration name: (_) @field)
(enum_variant name: (_) @field)
(lifetime (identifier) @other)
(label (identifier) @other)
(macro_invocation macro: (identifier) @space.function)
(macro_definition name: (_) @declare @space.function)
(attribute (identifier) @other)

; A module may have a variable's name.
(scoped_identifier path: (identifier) @space.type (#match? @space.type "^[a-z]"))
(scoped_type_identifier path: (identifier) @space.type (#match? @space.type "^[a-z]"))
(scoped_use_list path: (identifier) @space.type (#match? @space.type "^[a-z]"))
(mod_item name: (_) @declare.outer @space.type)

(function_item name: (_) @declare.outer)
(function_signature_item name: (_) @declare.outer)
(struct_item name: (_) @declare.outer)
(enum_item name: (_) @declare.outer)
(trait_item name: (_) @declare.outer)
(type_item name: (_) @declare)
(const_item name: (_) @declare)
(static_item name: (_) @declare)
(type_parameter name: (_) @declare.parameter)
(parameter pattern: (_) @declare.parameter)
(closure_parameters) @declare.parameter
(let_declaration pattern: (_) @declare.after) @statement
(let_condition pattern: (_) @declare.after) @statement
(for_expression pattern: (_) @declare)
(match_pattern) @declare

(match_pattern condition: (_) @value)
(parameter type: (_) @value)
(scoped_identifier) @value
(tuple_struct_pattern type: (_) @value)
(struct_pattern type: (_) @value)
(match_pattern (identifier) @value (#match? @value "^[A-Z]"))
(or_pattern (identifier) @value (#match? @value "^[A-Z]"))
(tuple_pattern (identifier) @value (#match? @value "^[A-Z]"))
(tuple_struct_pattern (identifier) @value (#match? @value "^[A-Z]"))
(for_expression value: (_) @outside)
(if_expression alternative: (_) @outside)

(parameter pattern: (identifier) @typed type: (_) @type)
(let_declaration pattern: (identifier) @typed type: (_) @type)
(let_declaration pattern: (identifier) @typed value: (struct_expression name: (_) @type))
(let_declaration
  pattern: (identifier) @typed
  value: (call_expression function: (scoped_identifier path: (_) @type name: (_) @_name))
  (#any-of? @_name "new" "default" "from" "with_capacity"))
(field_declaration name: (_) @typed type: (_) @type)

(use_declaration) @import.statement
(use_declaration argument: (scoped_identifier path: (_) @module name: (_) @import @import.item))
(scoped_use_list path: (_) @module list: (use_list (identifier) @import @import.item))
(use_list (scoped_identifier path: (_) @module name: (_) @import))
(use_as_clause path: (scoped_identifier path: (_) @module name: (_) @imported) alias: (_) @alias)
(scoped_use_list path: (_) @module list: (use_list (use_as_clause path: (identifier) @imported alias: (_) @alias)))
(use_wildcard (_) @module) @import.all
[(line_comment (inner_doc_comment_marker)) (inner_attribute_item)] @header

[(line_comment) (block_comment)] @comment
(token_tree) @tokens
(token_tree (string_literal) @template)
