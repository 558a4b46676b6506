(function_definition name: (_) @function) @scope.function
(lambda) @scope.function
[(list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @scope
(class_definition name: (_) @class superclasses: (_)? @bases) @scope.class

(identifier) @name
(attribute object: (_) @owner attribute: (_) @member)
(assignment left: (attribute object: (identifier) @_self attribute: (_) @field) (#any-of? @_self "self" "cls"))
(call function: (_) @callee arguments: (argument_list (keyword_argument name: (_) @keyword)))
(keyword_argument name: (_) @other)
(keyword_pattern . (identifier) @member)
(class_pattern . (dotted_name) @owner.type (case_pattern (keyword_pattern . (identifier) @member)))
(dotted_name (identifier) @owner . (identifier) @member)

(function_definition name: (_) @declare.outer)
(class_definition name: (_) @declare.outer)
[(parameters) (lambda_parameters)] @declare.parameter
(assignment left: (_) @declare)
(augmented_assignment left: (_) @declare)
(for_statement left: (_) @declare)
(for_in_clause left: (_) @declare)
(as_pattern_target) @declare
(named_expression name: (_) @declare.function)
(case_pattern (dotted_name . (identifier) @declare .))
(keyword_pattern (dotted_name . (identifier) @declare .))
(splat_pattern (identifier) @declare)
(as_pattern (case_pattern) (identifier) @declare)
(global_statement (identifier) @global)
(nonlocal_statement (identifier) @nonlocal)

[(attribute) (subscript)] @value
(default_parameter value: (_) @outside)
(typed_default_parameter value: (_) @outside)
(typed_default_parameter type: (_) @outside)
(typed_parameter type: (_) @outside)
(function_definition return_type: (_) @outside)
(class_definition superclasses: (_) @outside)
(list_comprehension body: (_) . (for_in_clause right: (_) @outside))
(set_comprehension body: (_) . (for_in_clause right: (_) @outside))
(dictionary_comprehension body: (_) . (for_in_clause right: (_) @outside))
(generator_expression body: (_) . (for_in_clause right: (_) @outside))

(typed_parameter . (identifier) @typed type: (_) @type)
(typed_default_parameter name: (_) @typed type: (_) @type)
(assignment left: [(identifier) @typed (attribute attribute: (_) @typed)] type: (_) @type)
(assignment left: [(identifier) @typed (attribute attribute: (_) @typed)] !type right: (call function: (_) @type))
(assignment
  left: [(identifier) @typed (attribute attribute: (_) @typed)]
  right: [(string) (list) (dictionary) (set) (tuple) (integer) (list_comprehension)] @literal)
(as_pattern (call function: (_) @type) alias: (as_pattern_target (identifier) @typed))

[(import_statement) (import_from_statement) (future_import_statement)] @import.statement
(import_from_statement module_name: (_) @module name: (dotted_name (identifier) @import) @import.item)
(import_from_statement
  module_name: (_) @module
  name: (aliased_import name: (dotted_name (identifier) @imported) alias: (_) @alias) @import.item)
(import_from_statement module_name: (_) @module (wildcard_import) @import.all)
(import_from_statement module_name: (dotted_name (identifier) @other))
(relative_import (dotted_name (identifier) @other))
(import_statement name: (dotted_name . (identifier) @import.module @module) @import.item)
(import_statement name: (aliased_import name: (_) @module alias: (_) @import.module) @import.item)
(import_statement name: (aliased_import name: (dotted_name (identifier) @other)))
[(comment) (expression_statement . (string) .)] @header

(comment) @comment
(expression_statement . (string) @comment .)
(type (string (string_content) @quoted))
(generic_type (identifier) @_name (type_parameter (type (string (string_content) @text))) (#eq? @_name "Literal"))
(assignment left: (identifier) @_name right: (_ (string (string_content) @quoted)) (#eq? @_name "__all__"))
