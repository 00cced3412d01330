//! Names that are stored in files and JSON. Each is written out beside its variant, so that renaming
//! the variant cannot change a format.

/// A fieldless enum that is declared with [`named_enum`].
pub(crate) trait Named: Copy + 'static {
    fn name(self) -> &'static str;
}

/// Declares an enum whose variants are written `Variant = "name"`, with its `ALL` and its `name`.
macro_rules! named_enum {
    (
        $(#[$attribute:meta])*
        $visibility:vis enum $enum:ident {
            $($(#[$variant_attribute:meta])* $variant:ident = $name:literal,)*
        }
    ) => {
        $(#[$attribute])*
        $visibility enum $enum {
            $(
                $(#[$variant_attribute])*
                #[doc = ""]
                #[doc = concat!("Written `", $name, "`.")]
                $variant,
            )*
        }

        #[allow(dead_code, reason = "not every enum is both read and written")]
        impl $enum {
            /// Every variant, in order.
            pub const ALL: [$enum; [$($name),*].len()] = [$($enum::$variant),*];

            /// How it is written in files and JSON.
            pub const fn name(self) -> &'static str {
                match self {
                    $($enum::$variant => $name,)*
                }
            }
        }

        impl $crate::names::Named for $enum {
            fn name(self) -> &'static str {
                $enum::name(self)
            }
        }
    };
}
pub(crate) use named_enum;
