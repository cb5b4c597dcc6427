package redact

import (
	"encoding/base64"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	randomSecret = "q7Zr2LmX" + "9vKt4BwN" + "8cYd3HsF" + "6jPu1GaE" + "5oRi"
	shortSecret  = "q7Zr2L" + "mX9vKt"
	wordPassword = "Harbor" + "52817!"
	keyLine      = "MIIEvQIBADANBgkq" + "hkiG9w0BAQEFAASC" + "BKcwggSjAgEAAoIB" + "AQC7VJTUt9Us8cKj"
	pemBegin     = "-----BEGIN RSA " + "PRIVATE KEY-----"
	pemEnd       = "-----END RSA " + "PRIVATE KEY-----"
)

// secretCases pairs a template with the secret that replaces § in it.
var secretCases = [][2]string{
	{"use § please", "sk-" + strings.Repeat("0", 32)},
	{"(§)", "sk-" + "ant-api03-" + randomSecret},
	{`"line\n§"`, "sk-" + "test-not-a-real-key"},
	{"\x1b[32m§\x1b[0m", "sk-" + "abc123"},
	{"密钥是§。", "sk-" + "proj-" + randomSecret},
	{"id §,", "AKIA" + "IOSFODNN7EXAMPLE"},
	{"§", "ghp_" + strings.Repeat("a", 36)},
	{"see (§).", "npm_" + strings.ToLower(randomSecret)},
	{"jwt §, then", "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxMjM0NTY3ODkwIn0." + randomSecret},
	{"mapsKey = '§'", randomSecret},
	{"postgres://app:§@db:5432/shop", "p@ss" + "word"},
	{"redis://:§@cache", "hunter"},
	{`curl -H "Authorization: Bearer §" x`, "abcdef"},
	{`{"Authorization": "Basic §"}`, "dXNlcjpw" + "YXNz"},
	{"curl -s -u admin:§ https://example.com", "hunter"},
	{"mysql -u root -p§ shop", "hunter"},
	{"Cookie: §", "session=" + "abcdefgh"},
	{"DB_PASSWORD=§\r\nPORT=1", "hunter"},
	{"PASSWORD=§", "p&ss" + "w0rd!#"},
	{"PASSWORD=§", "my.pass<" + "word"},
	{"export SECRET='§'", "two words"},
	{"TOKEN=§ make deploy", "abcdef"},
	{"AWS_SECRET_ACCESS_KEY=§", "wJalrXUtnFEMI/" + "K7MDENG/bPxRfiCYEXAMPLEKEY"},
	{"aws_secret_access_key = §", "/JalrXUtnFEMI/" + "K7MDENG+bPxRfiCYEXAMPLEKEY"},
	{"  password: §\n", "changeme"},
	{"  password: §\n", "hunter2"},
	{"- name: DB_PASSWORD\n  value: §\n", "hunter"},
	{`apiKey := "§"`, "abcdef"},
	{`password: str = "§"`, "hunter"},
	{`config["password"] = "§"`, `a\"bcd`},
	{`{\"password\":\"§\"}`, "hunter"},
	{"login --password § -v", "hunter2"},
	{"GET /x?access_token=§&page=2", "abcdefghij"},
	{"SECRET=§", strings.Repeat("aB3", 1000)},
	{"SECRET_KEY=§\nPORT=1", "a)b,c;d" + "(e9f"},
	{"A_TOKEN=§,B=2; make", "abcdef"},
	{`password = """§"""`, "hunter"},
	{"SMTP_PASSWORD_PROD=§", shortSecret},
	{"JWT_KEY=§", shortSecret},
	{`"A=1\nDB_PASSWORD=§\nB=2"`, "Hunter"},
	{pemBegin + "\x1b[m\n§\x1b[m\n" + pemEnd, "MIIEfake"},
	{"Uid=sa;Pwd=§;", shortSecret},
	{"auth: { user: 'me', pass: '§' }", shortSecret},
	{"ENV API_TOKEN §", shortSecret},
	{"<password>§</password>", shortSecret},
	{`<add key="ApiKey" value="§" />`, shortSecret},
	{"define('DB_PASSWORD', '§');", shortSecret},
	{`secret = []byte("§")`, shortSecret},
	{"password: ${DB_PASSWORD:-§}", shortSecret},
	{"password: |\n  §\n", shortSecret},
	{"const API_KEY =\n  '§';", shortSecret},
	{"+- name: DB_PASSWORD\n+  value: §", shortSecret},
	{"\x1b[34m\"password\"\x1b[0m: \x1b[32m\"§\"\x1b[0m", shortSecret},
	{"The API key is §.", shortSecret},
	{"CREATE USER app WITH PASSWORD '§';", "hunter"},
	{"docker login -u me -p § example.com", "hunter"},
	{"curl -b '§' x", "session=" + "abcdefgh"},
	{`{"Cookie": "§"}`, "session=" + "abcdefgh"},
	{"use §", "gsk_" + randomSecret},
	{"https://§@example.com/a.git", randomSecret},
	{"https://example.com/a?sv=1&sig=§&b=2", randomSecret + "%3D"},
	{"https://example.com/bot123:§/getMe", randomSecret},
	{"define('DB_PASSWORD', '§');", wordPassword},
	{"<password>§</password>", wordPassword},
	{"<password>§</password>", "summer2026"},
	{"os.environ.get('DB_PASSWORD', '§')", wordPassword},
	{"${DB_PASSWORD:-§}", wordPassword},
	{"ENV DB_PASSWORD §", wordPassword},
	{"Server=db;Pwd=§;", wordPassword},
	{"DB_PW=§", wordPassword},
	{`<add key="SmtpPassword" value="§" />`, wordPassword},
	{`client.setPassword("§");`, wordPassword},
	{"DB_\x1b[01;31m\x1b[KPASS\x1b[m\x1b[KWORD=§", wordPassword},
	{"\x1b[34;1m\"password\"\x1b[0m\x1b[1;39m: \x1b[0m\x1b[0;32m\"§\"\x1b[0m", wordPassword},
	{"密码：§", wordPassword},
	{"GH_PAT=§", "3f786850e387550fdab8" + "36ed7e6dc881de23001b"},
	{"SALT=§", shortSecret},
	{`psk="§"`, "hunter"},
	{"app:§@tcp(db:3306)/shop", wordPassword},
	{"jdbc:oracle:thin:app/§@db", wordPassword},
	{"db.example.com:5432:shop:app:§\n", wordPassword},
	{"machine example.com login bob password §\n", "hunter"},
	{"sqlcmd -S db -U sa -P § -Q x", wordPassword},
	{"mongosh -u app -p § shop", wordPassword},
	{"keytool -list -storepass § -v", "changeit"},
	{"sshpass -p § ssh host", "hunter"},
	{"redis-cli -h cache -a § ping", "hunter"},
	{"gh secret set API_TOKEN --body '§'", wordPassword},
	{"requests.get(url, auth=('bob', '§'))", wordPassword},
	{`new NetworkCredential("bob", "§");`, wordPassword},
	{"Authorization: SSWS §", randomSecret},
	{"Authorization: MediaBrowser Client=§", randomSecret},
	{"https://chat.example.com/hooks/§", randomSecret},
	{"RPC_URL=https://eth.example.com/v2/§\n", randomSecret},
	{`{"kty":"EC","crv":"P-256","d":"§"}`, randomSecret},
	{"Private-Lines: 2\n§\n§\n", keyLine},
	{"use § here", "figd_" + randomSecret + "-aB9"},
	{"tls.key: §", base64.StdEncoding.EncodeToString([]byte(pemBegin + "\n" + keyLine))},
	{pemBegin + "\n§\n§\n" + pemEnd, keyLine},
	{pemBegin + "\n§\n" + pemEnd, "MIIEfakefake"},
	{"     7→" + pemBegin + "\n     8→§\n     9→§", keyLine},
	{"a.pem:4:§\na.pem:5:§\na.pem:6:" + pemEnd, keyLine},
	{`"` + pemBegin + `\n§\n§\n` + pemEnd + `\n"`, keyLine},
	{pemBegin + " § § " + pemEnd, keyLine},
	{pemBegin + "\r\nProc-Type: 4,ENCRYPTED\r\n\r\n§\r\n" + pemEnd, keyLine},
}

func TestMaskTextMasksSecrets(t *testing.T) {
	masker := New()
	for _, c := range secretCases {
		expected := strings.ReplaceAll(c[0], "§", Placeholder)
		assert.Equal(t, expected, masker.MaskText(strings.ReplaceAll(c[0], "§", c[1])))
		assert.Equal(t, expected, masker.MaskText(expected))
	}
}

func TestMaskTextMasksSecretAfterAWSKeyID(t *testing.T) {
	assert.Equal(t, "me,[masked],[masked]", New().MaskText("me,AKIA"+"IOSFODNN7EXAMPLE,"+randomSecret+"abcd"))
}

func TestMaskTextMasksShortLastPEMLine(t *testing.T) {
	assert.Equal(t, pemBegin+"\n[masked]\n[masked]\n"+pemEnd, New().MaskText(pemBegin+"\n"+keyLine+"\nAb==\n"+pemEnd))
}

func TestMaskTextKeepsNonSecretText(t *testing.T) {
	masker := New()
	for _, text := range []string{
		"secret = hs.master.Derive(hs)", "s.ReadUint16LengthPrefixed(&b)", "Token: Flag{name}", "TOKEN=get_token()", "ask('Password: ', stream)",
		"token = get_token()", "TOKEN = os.environ['TOKEN']", "password = request.form.password", "password: string;",
		"connect(password=password, token=self.token)", "password = password1", "if token == other {", "max_tokens=4096",
		`token_type = "bearer"`, "PASSWORD=$DB_PASSWORD", `TOKEN="${{ secrets.TOKEN }}"`, "SECRET=$(cat file)", "API_KEY=<your key>", "API_KEY=sk-...",
		`input("Password: ")`, `print("token:", token, "end")`, `"password": "Enter your password"`, `token = "("`,
		"postgres://app:${PASSWORD}@db/shop", "http://localhost:3000/@scope", "Authorization: Bearer $TOKEN", "Token: tokens[0],",
		"task-management-service-v2 and sk-label", "commit 3f786850e387550fdab836ed7e6dc881de23001b", "PWD=/home/dev/shop",
		"--- PASS: TestThing2 (0.00s)", "def login(password: SecretStr, token: Optional[str] = None):", "token: ${{ github.token }}",
		"if strings.HasPrefix(s, \"" + pemBegin + "\") {\n\treturn errUnsupportedFormat\n}", "SyntaxError: Unexpected token: punc",
		`"jsonwebtoken": "^9.0.2"`, "example.com/oauth2 v0.21.0 h1:" + randomSecret + "=", "sign(privateKey, SHA256WithRSA)", "token_id 3f786850e387550f",
		"ab12cd3 Refresh the token\n3f786850e387 Add a test", `CACHE_KEY = "3f786850e387550f"`, "PASS src/a1b2c3d4e5.test.js", "TOKEN=$TOKEN;make",
		"https://example.com/webhooks/commit/3f786850e387550fdab836ed7e6dc881de23001b", `publicKey = "` + randomSecret + `"`, "mkdir -p build && mysqldump shop",
		`author: "3f786850e387550fdab836ed7e6dc881de23001b"`, "Authorization: required for administrators", `{"d":"` + randomSecret + `"}`,
		`login("bob", "password")`, "pw := bufio.NewWriter(out)", "var secret []uint32", "password utf8mb4_general_ci", "main.go:5432:12: undefined: x",
		"use the --password options", "https://example.com/?key=created_at", "ca.crt: " + base64.StdEncoding.EncodeToString([]byte("-----BEGIN CERTIFICATE-----\n"+keyLine)),
	} {
		assert.Equal(t, text, masker.MaskText(text))
	}
}

func TestMaskTextFindsSecretsAtAnyOffset(t *testing.T) {
	masker := New()
	for _, c := range [][2]string{{"someKey='§'", randomSecret}, {"§", "sk-" + randomSecret}, {"db://a:§@h", "hunter"}} {
		for padding := 0; padding < 3*lookaheadBytes; padding += 7 {
			windowText := "key sk- a://b" + strings.Repeat(" ", padding+1) + c[0] + strings.Repeat(" ", 3*lookaheadBytes)
			require.Equal(t, strings.ReplaceAll(windowText, "§", Placeholder), masker.MaskText(strings.ReplaceAll(windowText, "§", c[1])))
		}
	}
}

func TestAddSecretMasksExactValues(t *testing.T) {
	masker := New()
	var group sync.WaitGroup
	for _, secret := range []string{"plain-words\n", "words-overlap", "two\nlines here", "none", ""} {
		group.Go(func() {
			masker.AddSecret(secret)
			masker.MaskText(secret)
		})
	}
	group.Wait()
	assert.Equal(t, "a [masked] none [masked]\n.", masker.MaskText("a plain-words-overlap none two\nlines here."))
	assert.Equal(t, "plain-words", New().MaskText("plain-words"))
}

func TestMaskJSONMasksSecretsAndKeepsOtherBytes(t *testing.T) {
	masker := New()
	for in, expected := range map[string]string{
		``:                                     ``,
		`{"b": 1e999, "a": "<\u00e9>"}`:        `{"b": 1e999, "a": "<\u00e9>"}`,
		`{"c":"a && PASSWORD=\"hunter\""}`:     `{"c":"a && PASSWORD=\"[masked]\""}`,
		`["\u0073k-` + randomSecret + `", 2]`:  `["[masked]", 2]`,
		`{"sk-` + randomSecret + `":1}`:        `{"[masked]":1}`,
		`{"password" : 123456, "n":123456}`:    `{"password" : "[masked]", "n":123456}`,
		`[{"apiKey":["abcdef"]},"abcdef"]`:     `[{"apiKey":["[masked]"]},"abcdef"]`,
		`{"name":"SECRET","value":"abcd"}`:     `{"name":"SECRET","value":"[masked]"}`,
		`{"pass":"` + shortSecret + `"}`:       `{"pass":"[masked]"}`,
		`{"a":1,"a":"\ud800","secret":"abcd"}`: `{"a":1,"a":"\ud800","secret":"[masked]"}`,
		"[\"\xff sk-" + randomSecret + `"]`:    "[\"\ufffd [masked]\"]",
		`{"cut": "sk-` + randomSecret:          `"{\"cut\": \"[masked]"`,
	} {
		assert.Equal(t, expected, string(masker.MaskJSON(json.RawMessage(in))))
	}
}

func TestVendorRulesCompile(t *testing.T) {
	rules := loadVendorRules()
	require.Greater(t, len(rules), 350)
	for _, r := range rules {
		require.NotEmpty(t, r.keywords)
		require.NotPanics(t, func() { r.regex() })
	}
}

func FuzzMasker(f *testing.F) {
	for _, c := range secretCases {
		f.Add(strings.ReplaceAll(c[0], "§", c[1]))
	}
	f.Fuzz(requireInvariants)
}

func requireInvariants(t *testing.T, text string) {
	masker := New()
	masked := masker.MaskText(text)
	require.Equal(t, masked, masker.MaskText(masked))
	require.Equal(t, strings.Count(text, "\n"), strings.Count(masked, "\n"))
	require.True(t, text == "" || json.Valid(masker.MaskJSON(json.RawMessage(text))))
}

func TestMaskerKeepsInvariantsOnSplicedText(t *testing.T) {
	source := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text strings.Builder
		for range 4 {
			c := secretCases[source.IntN(len(secretCases))]
			piece := strings.ReplaceAll(c[0], "§", c[1])
			piece = piece[:len(piece)-source.IntN(2)*source.IntN(len(piece))]
			text.WriteString(piece[source.IntN(2)*source.IntN(len(piece)):])
		}
		requireInvariants(t, text.String())
	}
}

func BenchmarkMaskText(b *testing.B) {
	const source = "func (s *Server) handle(w http.ResponseWriter, r *http.Request) {\n\ttoken := r.Header.Get(name)\n" +
		"\tif err := s.store.Update(ctx, key, value); err != nil {\n\t\treturn fmt.Errorf(\"update: %w\", err)\n\t}\n}\n"
	masker := New()
	for _, c := range [][2]string{
		{"event", strings.Repeat(source, 10)},
		{"megabyte", strings.Repeat(source, 5000)},
		{"one-word", strings.Repeat("token=/", 150000)},
		{"only-keywords", strings.Repeat("token=key1 sk-://a@ "+pemEnd, 20000)},
	} {
		b.Run(c[0], func(b *testing.B) {
			b.SetBytes(int64(len(c[1])))
			for b.Loop() {
				masker.MaskText(c[1])
			}
		})
	}
}

func BenchmarkMaskJSON(b *testing.B) {
	const call = `{"file_path": "src/cart.go", "limit": 80, "content": "func total() int {\n\treturn 1\n}\n", "env": {"PASSWORD": "hunter"}}`
	input := json.RawMessage("[" + strings.Repeat(call+",", 20) + call + "]")
	masker := New()
	b.SetBytes(int64(len(input)))
	for b.Loop() {
		masker.MaskJSON(input)
	}
}
