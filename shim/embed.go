// Package shim embeds the DSH plugin, pi's extension and the page of `ward ui`. Their source is in src, and `make bundle` builds them.
package shim

import "embed"

// Name is the name of the plugin's npm package.
const Name = "dsh-ward"

// Root is the directory of Files that holds the package.
const Root = "package"

// Files holds the package, ready to install.
//
//go:embed package
var Files embed.FS

// PiExtension is the extension for pi, which is one file.
//
//go:embed pi/ward.js
var PiExtension []byte

// PiExtensionMarker is in the extension of every build.
const PiExtensionMarker = "// Ward's extension for pi."

// SiteRoot is the directory of Site that holds the page.
const SiteRoot = "site"

// Site holds the page that `ward ui` serves.
//
//go:embed site
var Site embed.FS
