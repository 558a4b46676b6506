(method_declaration name: (_) @function) @scope.function
(constructor_declaration name: (_) @function) @scope.function
(lambda_expression) @scope.function
[(block) (for_statement) (enhanced_for_statement) (catch_clause) (switch_block) (try_with_resources_statement)] @scope
(class_declaration name: (_) @class superclass: (_)? @bases interfaces: (_)? @bases) @scope.class
(interface_declaration name: (_) @class (extends_interfaces)? @bases) @scope.class
(enum_declaration name: (_) @class) @scope.class
(record_declaration name: (_) @class) @scope.class
(object_creation_expression type: (_) @bases (class_body) @scope.class)

[(identifier) (type_identifier)] @name
(field_access object: (_) @owner field: (_) @member)
(method_invocation object: (_) @owner name: (_) @member)
(method_reference . (_) @owner (identifier) @member .)
(method_invocation !object name: (_) @space.function)
(scoped_identifier (identifier) @other)
(element_value_pair key: (_) @other)
(labeled_statement (identifier) @other)
(break_statement (identifier) @other)
(continue_statement (identifier) @other)

(method_declaration name: (_) @declare.outer @space.function)
(class_declaration name: (_) @declare.outer)
(interface_declaration name: (_) @declare.outer)
(enum_declaration name: (_) @declare.outer)
(record_declaration name: (_) @declare.outer)
(enum_constant name: (_) @declare)
(field_declaration declarator: (_ name: (_) @declare))
(constant_declaration declarator: (_ name: (_) @declare))
(local_variable_declaration declarator: (_ name: (_) @declare.after))
(formal_parameter name: (_) @declare.parameter)
(spread_parameter (variable_declarator name: (_) @declare.parameter))
(lambda_expression parameters: [(identifier) (inferred_parameters)] @declare.parameter)
(catch_formal_parameter name: (_) @declare)
(enhanced_for_statement name: (_) @declare)
(resource name: (_) @declare)
(instanceof_expression name: (_) @declare.after)

(enhanced_for_statement value: (_) @outside)

(formal_parameter type: (_) @type name: (_) @typed)
(enhanced_for_statement type: (_) @type name: (_) @typed)
(local_variable_declaration type: (_) @type declarator: (_ name: (_) @typed))
(field_declaration type: (_) @type declarator: (_ name: (_) @typed))

(import_declaration) @import.statement
(import_declaration (scoped_identifier scope: (_) @module name: (_) @import @import.item) .)
(import_declaration (scoped_identifier) @module (asterisk) @import.all)
(package_declaration) @header

[(line_comment) (block_comment)] @comment
