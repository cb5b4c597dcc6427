package restore

import (
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// generatedDirectories are the conventional names of directories for dependencies, build output and caches.
var generatedDirectories = sets.New(strings.Fields(`
	node_modules bower_components jspm_packages .pnpm-store .yarn .next .nuxt .svelte-kit .astro .angular .turbo .parcel-cache .vite .expo .docusaurus
	.venv venv __pycache__ __pypackages__ site-packages .tox .nox .eggs .mypy_cache .pytest_cache .ruff_cache .hypothesis htmlcov
	vendor target build dist out bin obj _build _site deps Pods DerivedData .build .gradle .dart_tool .stack-work dist-newstyle elm-stuff
	zig-out .zig-cache CMakeFiles .terraform .direnv .cache coverage .nyc_output`)...)

// generatedExtensions are those of compiler output.
var generatedExtensions = sets.New(strings.Fields(".o .a .so .dylib .dll .exe .lo .la .rlib .class .pyc .pyo .beam .gcno .gcda .tsbuildinfo")...)

// IsGeneratedDirectory reports whether name is a conventional name of a directory of dependencies, build output or caches.
func IsGeneratedDirectory(name string) bool {
	return generatedDirectories.Has(name) || strings.HasSuffix(name, ".egg-info") || strings.HasPrefix(name, "cmake-build-")
}

// isGeneratedFile reports whether name is that of compiler output.
func isGeneratedFile(name string) bool { return generatedExtensions.Has(path.Ext(name)) }

// isGeneratedMarker reports whether a file called name marks its directory as a cache, a virtual environment or a build tree.
func isGeneratedMarker(name string) bool {
	return name == "CACHEDIR.TAG" || name == "pyvenv.cfg" || name == "CMakeCache.txt"
}
