// Package evalrun runs a coder over notes, and scores and compares predictions.
package evalrun
