// Package layers has only tests: that the module's packages keep to the layout in docs/architecture.md.
package layers
