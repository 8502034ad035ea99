package sandbox

// candidates lists the backends in the order that auto tries them.
func candidates() []candidate {
	return []candidate{{Namespaces, openNamespaces}, {Container, openContainer}, {Landlock, openLandlock}}
}
