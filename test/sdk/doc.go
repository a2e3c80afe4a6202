// Package sdk runs the tests in sdk/typescript and sdk/python against real servers, and a cluster whose nodes die.
package sdk
