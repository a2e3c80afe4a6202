// Package console has only tests. They drive the web console in a headless Chromium, against real servers on embedded
// stores. site_test.go starts a server, and tab_test.go has the steps that a test takes in a page.
package console
