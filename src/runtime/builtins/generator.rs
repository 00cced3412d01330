//! The prototypes and constructors of generators and `async` functions.

use super::dynamic::create_function;
use super::{Method, Standard};
use crate::bytecode::Resumption::{Next, Return, Throw};
use crate::runtime::{Attributes, Object, Realm};

pub fn install(realm: &Realm) {
    let generator = realm.new_standard(Standard::Generator, realm.standard(Standard::Iterator));
    let methods = realm.define_methods(
        generator,
        &[
            ("next", 1, |realm, call| realm.call_generator(call.this, Next, call.argument(0))),
            ("return", 1, |realm, call| realm.call_generator(call.this, Return, call.argument(0))),
            ("throw", 1, |realm, call| realm.call_generator(call.this, Throw, call.argument(0))),
        ],
    );
    realm.library.add_stepper(methods[0].clone(), Realm::step_generator);
    realm.define_tag(generator, "Generator");

    let async_iterator = realm.new_library_object(&realm.prototypes.object);
    realm.define_symbol_method(&async_iterator, &realm.symbols.async_iterator, 0, |_, call| {
        Ok(call.this.clone())
    });
    let async_generator = realm.new_standard(Standard::AsyncGenerator, &async_iterator);
    realm.define_methods(
        async_generator,
        &[
            ("next", 1, |realm, call| realm.call_async_generator(call.this, Next, call.argument(0))),
            ("return", 1, |realm, call| realm.call_async_generator(call.this, Return, call.argument(0))),
            ("throw", 1, |realm, call| realm.call_async_generator(call.this, Throw, call.argument(0))),
        ],
    );
    realm.define_tag(async_generator, "AsyncGenerator");

    let constructor: Method =
        ("GeneratorFunction", 1, |realm, call| create_function(realm, call, "function*"));
    define_function_type(realm, Standard::GeneratorFunction, constructor, Some(generator));
    let constructor: Method =
        ("AsyncFunction", 1, |realm, call| create_function(realm, call, "async function"));
    define_function_type(realm, Standard::AsyncFunction, constructor, None);
    let constructor: Method =
        ("AsyncGeneratorFunction", 1, |realm, call| create_function(realm, call, "async function*"));
    define_function_type(realm, Standard::AsyncGeneratorFunction, constructor, Some(async_generator));
}

fn define_function_type(realm: &Realm, which: Standard, method: Method, of_instances: Option<&Object>) {
    let prototype = realm.new_standard(which, &realm.prototypes.function);
    let constructor = realm.new_constructor(method, prototype);
    realm.write_prototype(&constructor, Some(realm.standard(Standard::FunctionConstructor)));
    realm.define(prototype, &realm.names.constructor, constructor, Attributes::CONFIGURABLE);
    realm.define_tag(prototype, method.0);
    if let Some(of_instances) = of_instances {
        realm.define(prototype, &realm.names.prototype, of_instances.clone(), Attributes::CONFIGURABLE);
        realm.define(of_instances, &realm.names.constructor, prototype.clone(), Attributes::CONFIGURABLE);
    }
}
