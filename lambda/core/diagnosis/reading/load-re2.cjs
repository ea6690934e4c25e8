// CommonJS, because only require() is both synchronous and lazy: most runs have no rules, and skip the start-up cost.
module.exports = () => require('re2js').RE2JS;
