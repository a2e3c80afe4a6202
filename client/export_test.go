package client

// NeverResume makes a broken watch give up at once.
func (c *Client) NeverResume() { c.resumeFor = -1 }
