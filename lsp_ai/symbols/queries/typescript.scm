(abstract_class_declaration name: (_) @class (class_heritage)? @bases) @scope.class
(interface_declaration name: (_) @class (extends_type_clause)? @bases) @scope.class
(type_alias_declaration name: (_) @class) @scope.class
(enum_declaration name: (_) @class) @scope.class
(object_type) @scope.class
(type_alias_declaration value: (object_type) @scope.none)
(conditional_type) @scope
(function_signature name: (_) @function) @scope.function
[(method_signature) (abstract_method_signature) (function_type) (call_signature) (construct_signature)] @scope.function

(type_identifier) @name
(nested_type_identifier module: (_) @owner name: (_) @member)
(required_parameter
  pattern: (object_pattern
    [(shorthand_property_identifier_pattern) @shorthand
     (object_assignment_pattern left: (shorthand_property_identifier_pattern) @shorthand)
     (pair_pattern key: (property_identifier) @member)])
  type: (_) @owner.type)
(variable_declarator type: (_) @owner.type value: (object) @object)
(required_parameter type: (_) @owner.type value: (object) @object)
(public_field_definition type: (_) @owner.type value: (object) @object)
(as_expression . (object) @object . (_) @owner.type)
(satisfies_expression . (object) @object . (_) @owner.type)
(arrow_function return_type: (_) @owner.type body: (parenthesized_expression (object) @object))
(_ return_type: (_) @owner.type body: (statement_block (return_statement (object) @object)))
(public_field_definition name: (_) @field)
(method_signature name: (_) @field)
(abstract_method_signature name: (_) @field)
(property_signature name: (_) @field)
(enum_body name: (_) @field)
(enum_assignment name: (_) @field)

(abstract_class_declaration name: (_) @declare.outer)
(interface_declaration name: (_) @declare.outer)
(type_alias_declaration name: (_) @declare.outer)
(enum_declaration name: (_) @declare.outer)
(function_signature name: (_) @declare.outer)
(type_parameter name: (_) @declare.parameter)
(infer_type . (type_identifier) @declare.block)
(mapped_type_clause name: (_) @declare.parameter)

(type_annotation) @value
(required_parameter value: (_) @value)
(optional_parameter value: (_) @value)

(required_parameter pattern: (identifier) @typed type: (_) @type)
(optional_parameter pattern: (identifier) @typed type: (_) @type)
(variable_declarator name: (identifier) @typed type: (_) @type)
(public_field_definition name: (_) @typed type: (_) @type)
