// Package config holds the manifests that are built into Ward.
package config

import "embed"

// CRDs holds the generated definition of each kind, as crd/GROUP_PLURAL.yaml.
//
//go:embed crd/*_*.yaml
var CRDs embed.FS

// Presets holds the preset Advisors, in the same files that kubectl applies.
//
//go:embed presets/*.yaml
var Presets embed.FS
