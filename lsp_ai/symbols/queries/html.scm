(element (start_tag (tag_name) @tag.open) (end_tag (tag_name) @tag.close))
(script_element (start_tag (tag_name) @tag.open) (end_tag (tag_name) @tag.close))
(style_element (start_tag (tag_name) @tag.open) (end_tag (tag_name) @tag.close))
