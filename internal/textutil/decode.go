package textutil

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewDecoder returns a transformer that removes a byte order mark (BOM), and converts UTF-16 with a BOM to UTF-8.
// All other bytes are copied unchanged, including invalid UTF-8, so a caller that must reject it can still detect it.
func NewDecoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }
