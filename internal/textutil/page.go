package textutil

import "fmt"

// SelectPage returns the page with a number, from 1, and says how many there are if more follow. A number below 1 is 1.
func SelectPage(pages []string, number int) (string, error) {
	switch number = max(number, 1); {
	case len(pages) == 0:
		return "", nil
	case number > len(pages):
		return "", fmt.Errorf("there is no page %d: the last is %d", number, len(pages))
	case number < len(pages):
		return fmt.Sprintf("%s\n[page %d of %d]", pages[number-1], number, len(pages)), nil
	}
	return pages[number-1], nil
}

// SplitPages divides text into pages of at most maxRunes.
func SplitPages(text string, maxRunes int) (pages []string) {
	for text != "" {
		page := TruncateRunes(text, maxRunes)
		pages, text = append(pages, page), text[len(page):]
	}
	return pages
}
