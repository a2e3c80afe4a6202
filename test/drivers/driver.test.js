'use strict';

// drivers_test.go runs this once for each driver and server, which it names in the environment.

const assert = require('node:assert/strict');
const { after, before, test } = require('node:test');

const { DRIVER, ADDRESS, NODE_EXTRA_CA_CERTS, ADMIN_KEY, READ_KEY, ACME_KEY } = process.env;
const gremlin = require(DRIVER);

const is37 = DRIVER === 'gremlin37';
const secure = NODE_EXTRA_CA_CERTS ? 's' : '';
const { Client, DriverRemoteConnection, auth } = gremlin.driver;
const { P, TextP, t: T, order, direction, cardinality, merge, column, scope, statics: __ } = gremlin.process;
const formats = ['application/vnd.gremlin-v3.0+json', 'application/vnd.graphbinary-v1.0'];

const connections = [];

function connect(Kind, { path = '/gremlin', key = ADMIN_KEY, ...options } = {}) {
  const authenticator = key ? new auth.PlainTextSaslAuthenticator('ann', key) : undefined;
  const connection = new Kind(`ws${secure}://${ADDRESS}${path}`, { authenticator, ...options });
  connections.push(connection);
  return connection;
}

function source(options) {
  return gremlin.process.AnonymousTraversalSource.traversal().withRemote(connect(DriverRemoteConnection, options));
}

async function one(traversal) {
  const results = await traversal.toList();
  assert.equal(results.length, 1);
  return results[0];
}

async function call(name, body) {
  const response = await fetch(`http${secure}://${ADDRESS}/v1/tenants/default/${name}`, {
    method: 'POST',
    headers: { Authorization: `Bearer ${ADMIN_KEY}` },
    body: JSON.stringify(body),
  });
  const reply = await response.json();
  assert.equal(response.status, 200, JSON.stringify(reply));
  return reply;
}

function refused(promise, statusCode, code, text) {
  return assert.rejects(promise, (error) => {
    assert.match(error.message, text);
    assert.equal(error.statusCode, statusCode, error.message);
    assert.equal(error.statusAttributes.get('code'), code);
    return true;
  });
}

const g = source();
const addPerson = (from, id) => from.addV('person').property(T.id, id);

before(async () => {
  await call('schema_apply', {
    vertices: { person: {}, account: { indexes: [{ name: 'by_email', on: ['email'], unique: true }] } },
    edges: { follows: { inverse: 'followed_by' } },
  });
  for (const [id, age] of Object.entries({ ann: 31, bob: 25, cy: 40 })) {
    await addPerson(g, id).property('name', id).property('age', age).iterate();
  }
  await g.V('ann').addE('knows').to(__.V('bob')).property('weight', 0.5).iterate();
  await g.V('ann').addE('knows').to(__.V('cy')).property('weight', 1.5).iterate();
  await g.V('bob').addE('knows').to(__.V('cy')).iterate();
});

after(() => Promise.all(connections.map((connection) => connection.close())));

for (const mimeType of formats) {
  const g = source({ mimeType });
  const client = connect(Client, { mimeType });
  const trio = () => g.V('ann', 'bob', 'cy');

  test(`predicates and tokens in ${mimeType}`, async () => {
    const names = (predicate, key = 'age') => trio().has(key, predicate).values('name').order().by(order.desc).toList();
    assert.deepEqual(await names(P.gt(30)), ['cy', 'ann']);
    assert.deepEqual(await names(P.between(25, 40)), ['bob', 'ann']);
    assert.deepEqual(await names(P.lt(30).or(P.gte(40))), ['cy', 'bob']);
    assert.deepEqual(await names(P.not(P.eq(25))), ['cy', 'ann']);
    assert.deepEqual(await names(P.within(25, 40)), ['cy', 'bob']);
    assert.deepEqual(await names(P.within([31])), ['ann']);
    assert.deepEqual(await names(P.within([])), []);
    assert.deepEqual(await names(P.without(25)), ['cy', 'ann']);
    assert.deepEqual(await names(TextP.startingWith('a'), 'name'), ['ann']);
    assert.deepEqual(await one(g.inject([1, 2]).is(P.eq([1, 2]))), [1, 2]);
    assert.deepEqual(await one(trio().groupCount().by(T.label).select(column.values).sum(scope.local)), 3);
  });

  test(`elements, paths and maps in ${mimeType}`, async () => {
    const ann = await one(g.V('ann'));
    assert.deepEqual([ann.id, ann.label], ['ann', 'person']);
    assert.deepEqual(Object.values(ann.properties).flat().map((p) => p.value).sort(), [31, 'ann']);
    assert.equal(Object.keys((await one(g.with_('materializeProperties', 'tokens').V('ann'))).properties ?? {}).length, 0);

    const edge = await one(g.V(ann).outE('knows').has('weight', P.lt(1)));
    assert.deepEqual([edge.outV.id, edge.label, edge.inV.id, edge.inV.label], ['ann', 'knows', 'bob', 'person']);
    assert.equal((await one(g.E(edge.id).properties())).value, 0.5);
    const fields = await one(g.E(edge).elementMap());
    assert.equal(fields.get(direction.in).get(T.id), 'bob');

    const path = await one(g.V('ann').as('a').out('knows').out('knows').path().by('name'));
    assert.deepEqual(path.objects, ['ann', 'bob', 'cy']);
    assert.deepEqual(path.labels.map((labels) => [...labels]), [['a'], [], []]);
    assert.deepEqual(await one(g.V('bob').valueMap('age').unfold()), new Map([['age', [25]]]));
    assert.deepEqual(await one(trio().out('knows').id().order().aggregate('x').cap('x')), ['bob', 'cy', 'cy']);
    assert.deepEqual(await trio().out('knows').barrier().id().order().toList(), ['bob', 'cy', 'cy']);
    assert.ok(await one(g.V('ann').out('knows').tree()));
    assert.ok(await one(g.V('ann').out('knows').profile()));
  });

  test(`values keep their types in ${mimeType}`, async () => {
    const values = { text: 'é "😀"\n', empty: '', whole: -7, large: 2 ** 40, half: 0.5, yes: true, when: new Date(1700000000123) };
    const adding = g.addV('thing');
    Object.entries(values).forEach(([key, value]) => adding.property(key, value));
    const id = await one(adding.property(cardinality.list, 'tag', 'a').property(cardinality.list, 'tag', 'a').id());
    assert.deepEqual(Object.fromEntries(await one(g.V(id).elementMap(...Object.keys(values)).unfold()
      .filter(__.select(column.keys).is(P.within(Object.keys(values)))).group().by(column.keys).by(__.select(column.values)))), values);
    assert.deepEqual(await g.V(id).values('tag').toList(), ['a', 'a']);
    assert.deepEqual(await g.inject(null, NaN, -Infinity, new Map([[1, [2]]])).toList(), [null, NaN, -Infinity, new Map([[1, [2]]])]);
    assert.deepEqual(await one(g.inject('2020-01-02T03:04:05Z').asDate()), new Date('2020-01-02T03:04:05Z'));
  });

  test(`strategies in ${mimeType}`, async () => {
    const { SubgraphStrategy, ReadOnlyStrategy } = require(`${DRIVER}/lib/process/traversal-strategy`);
    const over30 = g.withStrategies(new SubgraphStrategy({ vertices: __.has('age', P.gt(30)) }));
    assert.deepEqual(await over30.V('ann').out('knows').id().toList(), ['cy']);
    await assert.rejects(g.withStrategies(new ReadOnlyStrategy()).V('ann').drop().iterate(), /ReadOnlyStrategy/);
  });

  test(`scripts in ${mimeType}`, async () => {
    const older = await client.submit('g.V(ids).has("age", gt(least)).id().order()', { ids: ['ann', 'bob', 'cy'], least: 30 });
    assert.deepEqual(older.toArray(), ['ann', 'cy']);
    assert.equal((await client.submit('g.V("nobody")')).length, 0);

    const numbers = [...Array(1000).keys()];
    const sizes = [];
    for await (const batch of client.stream('g.inject(numbers).unfold()', { numbers }, { batchSize: 400 })) {
      sizes.push(batch.length);
    }
    assert.deepEqual(sizes, [400, 400, 200]);
    assert.deepEqual(await g.inject(numbers).unfold().toList(), numbers);
  });

  test(`errors in ${mimeType}`, async () => {
    await refused(client.submit('g.V().out(]'), 597, 'invalid_argument', /line 1, column 11/);
    await refused(g.V().pageRank().toList(), 597, 'invalid_argument', /pageRank/);
    await refused(g.V().map(() => 'it.get()').toList(), 597, 'invalid_argument', /lambda/);
    await refused(g.inject(1).fail('on purpose').toList(), 595, 'invalid_argument', /on purpose/);
    await refused(g.with_('evaluationTimeout', 20).inject(1).repeat(__.identity()).until(__.is(2)).toList(), 598, 'too_large', /timeout/);
    await refused(addPerson(g, 'half').fail().iterate(), 595, 'invalid_argument', /fail/);
    assert.equal(await g.V('half').hasNext(), false);
  });
}

test('iterate() sends nothing back, and the driver has the steps of its own release', async () => {
  await g.V().iterate();
  if (is37) {
    assert.deepEqual(await one(g.V('ann').store('x').by('age').cap('x')), [31]);
  } else {
    assert.deepEqual(await one(g.inject([1, 2]).none(P.gt(2))), [1, 2]);
    assert.deepEqual(await one(g.inject(new Set([1]))), new Set([1]));
  }
});

test('a key is the password', async () => {
  await refused(source({ key: 'a guess' }).V().toList(), 401, 'unauthenticated', /key/);
  await assert.rejects(source({ key: null }).V().toList(), /needs a key/);
  const reader = source({ key: READ_KEY });
  const counts = await Promise.all(Array.from({ length: 300 }, () => one(reader.V('ann').count())));
  assert.deepEqual(new Set(counts), new Set([1]));
  await refused(reader.V('ann').drop().iterate(), 403, 'forbidden', /role write/);
  assert.equal(await one(source({ key: null, headers: { Authorization: `Bearer ${READ_KEY}` } }).V('ann').count()), 1);
});

test('a tenant is named by its key, its path or its source', async () => {
  await source({ key: ACME_KEY }).addV('shop').property(T.id, 'corner').iterate();
  assert.deepEqual(await source({ key: ACME_KEY, path: '/t/acme/gremlin' }).V().id().toList(), ['corner']);
  assert.deepEqual(await source({ key: ACME_KEY, traversalSource: 'acme' }).V().id().toList(), ['corner']);
  assert.equal(await g.V('corner').hasNext(), false);
  await refused(source({ traversalSource: 'acme' }).V().toList(), 403, 'forbidden', /belongs to the tenant default/);
  await refused(source({ path: '/t/acme/gremlin' }).V().toList(), 403, 'forbidden', /belongs to the tenant default/);
});

test('a transaction commits, or rolls back', async () => {
  for (const end of ['commit', 'rollback']) {
    const tx = g.tx();
    const inside = tx.begin();
    await addPerson(inside, end).iterate();
    await inside.V(end).addE('knows').to(__.V(end)).iterate();
    assert.deepEqual(await inside.V(end).out('knows').id().toList(), [end]);
    assert.equal(await g.V(end).hasNext(), false);
    await tx[end]();
    assert.equal(await g.V(end).out('knows').hasNext(), end === 'commit');
  }
});

test('of two transactions that change what both read, one fails', async () => {
  await addPerson(g, 'shared').property('visits', 0).iterate();
  const transactions = [g.tx(), g.tx()];
  for (const tx of transactions) {
    const inside = tx.begin();
    await inside.V('shared').property('visits', 1 + await one(inside.V('shared').values('visits'))).iterate();
  }
  await transactions[0].commit();
  await refused(transactions[1].commit(), 597, 'conflict', /./);
  assert.equal(await one(g.V('shared').values('visits')), 1);
});

test('a session of scripts keeps only what it commits', async () => {
  const session = new Client(`ws${secure}://${ADDRESS}/gremlin`, {
    processor: 'session',
    authenticator: new auth.PlainTextSaslAuthenticator('ann', ADMIN_KEY),
  });
  await session.submit('g.addV("person").property(id, "kept")');
  await session.submit('g.tx().commit()');
  await session.submit('g.addV("person").property(id, "dropped")');
  await session.close();
  assert.deepEqual(await g.V('kept', 'dropped').id().toList(), ['kept']);
});

test('upserts at once on a unique key make one vertex', async () => {
  const account = new Map([[T.label, 'account'], ['email', 'ann@example.com']]);
  const ids = await Promise.all(Array.from({ length: 8 }, () => one(g.mergeV(account).option(merge.onMatch, new Map()).id())));
  assert.equal(new Set(ids).size, 1);
  assert.equal(await one(g.V().hasLabel('account').count()), 1);
});

test('it is the graph of the other calls', async () => {
  await call('assoc_add', { from: 'ann', type: 'follows', to: 'bob', props: { since: 2020 } });
  const added = await connect(Client).submit('g.V("ann").addE("follows").to(V("cy")).V("ann").outE("follows").values("since")');
  assert.deepEqual(added.toArray(), [2020]);
  assert.deepEqual(await g.V('ann').out('follows').id().order().toList(), ['bob', 'cy']);
  const after = [added.attributes.get('token')];
  const range = await call('assoc_range', { from: 'ann', type: 'follows', limit: 10, after });
  assert.deepEqual(range.assocs.map((assoc) => assoc.to), ['cy', 'bob']);
  assert.equal((await call('assoc_count', { from: 'cy', type: 'followed_by', after })).count, 1);
});
