"""Documents, versioned paragraph by paragraph. A "block" is a paragraph, or the heading of a section."""
