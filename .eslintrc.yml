root: true
extends: eslint:recommended
env: {browser: true, es2017: true}
parserOptions: {ecmaVersion: 2018}
rules: {eqeqeq: error, prefer-const: error, semi: error}
