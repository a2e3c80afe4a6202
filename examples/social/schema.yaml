vertices:
  user:  {indexes: [{name: by_handle, on: [handle], unique: true, fold_case: true}]}
  post:  {properties: {views: {type: int}}}
  story: {ttl: 24h}
edges:
  follows:  {from: user, to: user, inverse: followed_by}
  blocks:   {inverse: blocked_by, private: true}
  mutes:    {private: true}
  wrote:    {from: user, to: post, inverse: written_by, owns: true}
  shared:   {from: user, to: story, owns: true, ttl: 24h}
  likes:    {from: user, to: post, inverse: liked_by, rankings: [{list: liked_by, window: 1h}]}
  notified: {multiplicity: multi, keep_newest: 500, private: true}
