package tokenize

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSplitWords(t *testing.T) {
	for text, want := range map[string]string{
		"customer_id":    "customer id",
		"orderLineID":    "order line id",
		"HTTPServer IDs": "http server ids",
		"s3Bucket.v2":    "s3 bucket v2",
		"用户订单_ods":       "用户 户订 订单 单 ods",
		"ＡＢＣ Größe":      "abc größe",
	} {
		words, _ := Words(text)
		assert.Equal(t, want, strings.Join(words, " "), text)
	}
}
