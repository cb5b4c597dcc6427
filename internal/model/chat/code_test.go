package chat

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestClassifyErrorCode(t *testing.T) {
	for kind, codes := range map[ErrorKind][]string{
		RateLimited: {"RATE_LIMIT", "HTTP_429"},
		Quota:       {"QUOTA", "ACCOUNT_QUOTA", "HTTP_402"},
		Overflow:    {"CONTEXT_WINDOW_EXCEEDED", "HTTP_413"},
		Permanent:   {"AUTH", "MISSING_CREDENTIAL", "INVALID_REQUEST", "NO_ADAPTER", "UNSUPPORTED_REASONING_EFFORT", "HTTP_404", "ACCOUNT_SIGN_IN_REQUIRED", "ACCOUNT_TOKEN_INVALID", "CLIENT_UPGRADE_REQUIRED", "MODEL_UNSUPPORTED"},
		Transient:   {"SERVER", "TRANSPORT", "TIMEOUT", "ABORTED", "HTTP_408", "HTTP_529", "SOMETHING_NEW", ""},
	} {
		for _, code := range codes {
			assert.Equal(t, kind, ClassifyErrorCode(code), code)
		}
	}
}
