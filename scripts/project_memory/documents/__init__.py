"""Documents, versioned paragraph by paragraph."""
