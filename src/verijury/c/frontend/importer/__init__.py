"""From clang's tree to Verijury's own. No other package knows clang."""
