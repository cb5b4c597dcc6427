package redact

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// passwordOptions maps a command to the pattern of its option that takes a password, where the option's name does not say so.
//
//nolint:gosec,misspell // these are the names of programs and options
var passwordOptions = map[string]string{
	"docker login": `-p +`, "podman login": `-p +`, "az login": `-p +`, "oc login": `-p +`, "registry login": `-p +`,
	"mysql": `-p`, "mariadb": `-p`, "mongo": `-p +`, "sshpass": `-p *`, "cqlsh": `-p +`, "redis-cli": `-a +`, "valkey-cli": `-a +`,
	"sqlcmd": `-P *`, "bcp": `-P *`, "mosquitto_": `-P +`, "ipmitool": `-P +`, "unzip": `-P +`, "zip": `-P +`,
	"ldapsearch": `-w +`, "ldapadd": `-w +`, "ldapmodify": `-w +`, "keytool": `-(?:src|dest)?(?:store|key)pass +`,
	"openssl": `-pass(?:in|out)? +pass:`, "smbclient": `-U +[^\s%]+%`, "htpasswd": `-\w*b\w* (?:\S+ )?\S+ +`,
	"gh secret set": `(?:--body|-b)[ =]+`, "rabbitmqctl": `(?:add_user|change_password) +\S+ +`, "kubeadm": `--token +`,
	"7z": `-p`, "xfreerdp": `/p:`,
}

// secretArguments maps a function to the index of its argument that is a secret.
var secretArguments = map[string]int{
	"Fernet": 0, "Wallet": 0, "from_key": 0, "SecretKeySpec": 0, "jwt.sign": 1, "jwt.verify": 1, "jwt.encode": 1, "jwt.decode": 1, "createHmac": 1,
	"PDO": 2, "mysqli": 2, "mysqli_connect": 2,
}

// listSyntaxRules returns rules for secrets that only their position identifies: in a header, a command, a DSN or a call.
func listSyntaxRules() []rule {
	rules := []rule{
		{
			keywords: []string{"authorization"},
			regex:    compileLazily(`(?i)authorization[\\"'\]]*[ \t]*[:=,][ \t\\"'\x60]*(?:bearer|basic|token|bot|apikey|negotiate)[ \t]+([\w.~+/=:-]{4,})`),
		},
		{ // Any other scheme. A word after it is prose, so the credential needs a digit.
			keywords: []string{"authorization"},
			regex:    compileLazily(`(?i)authorization[\\"'\]]*[ \t]*[:=,][ \t\\"'\x60]*[a-z][\w-]*[ \t]+(?:\w+=\\?"?)?([\w.~+/=:-]{12,})`),
			accept:   hasDigitInSecret,
		},
		{
			keywords: []string{"bearer "},
			regex:    compileLazily(`(?i)bearer +([\w.~+/=-]{16,})`),
			accept:   hasDigitInSecret,
		},
		{keywords: []string{"cookie: ", `cookie"`, "cookie'"}, regex: compileLazily(`(?i)\bcookie["']?[:,] ?["']?([\w.-]+=[^\r"'\\]{8,})`)},
		{keywords: []string{"curl "}, regex: compileLazily(`curl (?:[^|;&]* )?(?:-b|--cookie) +["']?([\w.-]+=[^\s"']{8,})`)},
		{keywords: []string{"identified ", "password '"}, regex: compileLazily(`(?:(?i:identified (?:with \w+ )?by|(?:with|login|encrypted) password)|PASSWORD) '([^\s']{4,})'`)},
		{keywords: []string{"curl "}, regex: compileLazily(`curl (?:[^|;&]* )?(?:-u|--user)[ =]?["']?[^\s:"']*:([^\s"']+)`)},
		{ // DSNs without a URL scheme: Go's MySQL driver, Oracle's JDBC driver and SQL*Plus.
			keywords: []string{"@tcp(", "@unix(", "jdbc:oracle:", "sqlplus "},
			regex:    compileLazily(`\w:([^\s"'/]+)@(?:tcp|unix)\(|(?:jdbc:oracle:\w+:|sqlplus (?:-\w+ )*)\w+/([^\s"']+)@`),
		},
		{ // A line of .pgpass, by PostgreSQL's usual ports.
			keywords: []string{":543", ":6432:", ":*:"},
			regex:    compileLazily(`^[\w.*-]+:(?:543\d|6432|\*):[\w*-]+:[\w.@*-]+:(\S{4,})\s*$`),
		},
		{keywords: []string{"login "}, regex: compileLazily(`\blogin +\S+ +password +(\S{4,})\s*$`)}, // .netrc
		{ // A user name and a password as the arguments of a call.
			keywords: []string{"auth=(", "auth = (", "auth(", "login(", "credential(", "credentials(", "authentication(", "token(", "getconnection("},
			regex:    compileLazily(`(?i)(?:auth ?= ?|auth|login|credentials?|authentication|authenticationtoken|getconnection)\((?:[^(),]+, *){1,2}["']([^\s"']{6,})["'][).]`),
			accept: func(text string, match, secret span) bool {
				followsString := strings.ContainsAny(text[match.start:secret.start-1], `"'`)
				return hasDigitInSecret(text, match, secret) || followsString && isPasswordWord(text[secret.start:secret.end])
			},
		},
		{ // A password that is piped to a command.
			keywords: []string{"echo "},
			regex:    compileLazily(`echo (?:-n )?["']?(?:\w+:)?([^\s"']{4,})["']? *\| *(?:(?:sudo )?chpasswd|sudo -S|[^|;&]*--(?:password-stdin|with-token))`),
		},
		{keywords: []string{"to-securestring "}, regex: compileLazily(`(?i)ConvertTo-SecureString +(?:-String +)?["']([^"']{4,})["']`)},
		{keywords: []string{"requirepass ", "masterauth "}, regex: compileLazily(`^(?:requirepass|masterauth) +([^\s"']{4,})\s*$`)},
		{ // The private members of a JSON Web Key.
			keywords: []string{`"d"`, `"p"`, `"q"`, `"dp"`, `"dq"`, `"qi"`, `"k"`},
			regex:    compileLazily(`"(?:d|p|q|dp|dq|qi|k)" *: *"([\w-]{22,})={0,2}"`),
			accept: func(text string, match, _ span) bool {
				return strings.Contains(text[max(match.start-maxJWKBytes, 0):min(match.end+maxJWKBytes, len(text))], `"kty"`)
			},
			prefilter: hasRandomWord,
		},
	}
	for _, command := range slices.Sorted(maps.Keys(passwordOptions)) {
		keyword := command
		if len(command) <= shortKeywordBytes {
			keyword += " "
		}
		expression := `\b` + command + `\w* (?:[^|;&]* )?` + passwordOptions[command] + `["']?([^\s"'-][^\s"']{2,})`
		rules = append(rules, rule{keywords: []string{keyword}, regex: compileLazily(expression)})
	}
	for _, function := range slices.Sorted(maps.Keys(secretArguments)) {
		expression := fmt.Sprintf(`\b%s\((?:(?:\{[^{}]*\}|[^(){},]+), *){%d}b?["']([^\s"']{6,})["']`, regexp.QuoteMeta(function), secretArguments[function])
		rules = append(rules, rule{keywords: []string{function + "("}, regex: compileLazily(expression), accept: func(text string, match, secret span) bool {
			return secretArguments[function] > 0 || isGeneratedSecret(text, match, secret)
		}})
	}
	return rules
}

// maxJWKBytes is the size of a JSON Web Key with 4,096 bits.
const maxJWKBytes = 4096

func hasDigitInSecret(text string, _, secret span) bool {
	return hasDigit(text[secret.start:secret.end])
}
