// Package version names the release, for signatures, manifests and --version.
package version

// Number is the release's version.
var Number = "0.1.0"
