package setup

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"wardcouncil.io/ward/internal/adapter"
	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/shim"
)

// PiExtension is the state of the file from which pi loads Ward's extension.
type PiExtension struct {
	Path string
	// IsInstalled is true if the file is the extension of any build, and IsCurrent if it is this build's.
	IsInstalled, IsCurrent bool
	// isForeign is true if the file exists and is not Ward's.
	isForeign bool
}

// FindPiExtension reads the state of the extension in the user's pi directory.
func FindPiExtension() (PiExtension, error) {
	dir, err := adapter.Get(transcript.Pi).GetDirectory()
	if err != nil {
		return PiExtension{}, err
	}
	extension := PiExtension{Path: filepath.Join(dir, "extensions", "ward.js")}
	content, err := os.ReadFile(extension.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return extension, nil
	} else if err != nil {
		return extension, err
	}
	extension.IsInstalled, extension.IsCurrent = bytes.Contains(content, []byte(shim.PiExtensionMarker)), bytes.Equal(content, shim.PiExtension)
	extension.isForeign = !extension.IsInstalled && len(content) > 0
	return extension, nil
}

// Install writes this build's extension. It never replaces a file that is not Ward's.
func (e PiExtension) Install() error {
	if e.isForeign {
		return fmt.Errorf("%s is not Ward's extension: rename it, and run the command again", e.Path)
	}
	if err := os.MkdirAll(filepath.Dir(e.Path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(e.Path, shim.PiExtension, 0o644)
}
