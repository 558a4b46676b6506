(element (STag (Name) @tag.open) (ETag (Name) @tag.close))
