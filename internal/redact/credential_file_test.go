package redact

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestIsCredentialFile(t *testing.T) {
	for path, expected := range map[string]bool{
		".env": true, "api/.env.local": true, "prod.env": true, ".aws/config": true, "keys/id_ed25519": true, ".npmrc": true,
		".env.example": false, "sample.env": false, "env.go": false, "id_rsa.pub": false,
	} {
		assert.Equal(t, expected, IsCredentialFile(path), path)
	}
}

func TestMaskFileKeepsOnlyTheNamesOfACredentialFile(t *testing.T) {
	const content = "\uFEFFPORT=8080\r\n\r\n# old: swordfish\nexport WORDS = one two three\n#OLD=x\nBLOB=\"first\nc2Vjb25k==\n\"\nLAST=1"
	const expected = "\uFEFFPORT=[masked]\r\n\r\n[masked]\nexport WORDS = [masked]\n#OLD=[masked]\nBLOB=[masked]\n[masked]\n[masked]\nLAST=[masked]"
	assert.Equal(t, expected, New().MaskFile("api/.env", content))
	assert.Equal(t, content, New().MaskFile(".env.example", content))
}

func TestAddFileSecretsMasksSecretValuesInAnySyntax(t *testing.T) {
	masker := New()
	masker.AddFileSecrets("EMAIL_PASS=one two three four # mail\r\nADMIN_PW='" + wordPassword + "'\nSEED=" + randomSecret + "\nURL=db://app:" + shortSecret + "@db\n" +
		"DB_PASSWORD=postgres\nHOST=db.example.com\nNODE_ENV=development\nAPP_ID=3f786850e387550fdab836ed\nTLS_KEY=./certs/server.key\n")
	assert.Equal(t, "f([masked], [masked], [masked], [masked])", masker.MaskText("f(one two three four, "+wordPassword+", "+randomSecret+", "+shortSecret+")"))
	assert.Equal(t, "?a=[masked]&b=[masked]", masker.MaskText("?a=one+two+three+four&b=one%20two%20three%20four"))
	const ordinary = "postgres at db.example.com in development, 3f786850e387550fdab836ed, ./certs/server.key"
	assert.Equal(t, ordinary, masker.MaskText(ordinary))
}
