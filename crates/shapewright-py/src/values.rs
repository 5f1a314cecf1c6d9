//! The values that models take and give, as NumPy arrays, lists, dicts and `None`.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyDict, PyList, PyTuple};
use shapewright::Bytes;
use shapewright::ir::{Array, ElemType, Type, TypeKind};
use shapewright::run::{Data, Runner, Values};

use crate::calls::{exception, usage};

pub fn element_type(name: &str) -> PyResult<ElemType> {
    // ml_dtypes writes `float8_e4m3fn`.
    let found = ElemType::all().find(|elem| elem.name() == name.replace('_', ""));
    found.ok_or_else(|| usage(format!("ONNX has no element type `{name}`")))
}

pub fn inputs(runner: &Runner, given: &Bound<PyDict>) -> PyResult<Values> {
    let convert = |(name, value): (Bound<PyAny>, Bound<PyAny>)| {
        let input = runner.input(&name.extract::<String>()?).map_err(exception)?;
        Ok((input.name.clone(), from_python(&value, input.ty)?))
    };
    given.iter().map(convert).collect()
}

fn from_python(value: &Bound<PyAny>, ty: Option<&Type>) -> PyResult<Data> {
    Ok(match ty.map(|ty| &ty.kind) {
        Some(TypeKind::Optional(_)) if value.is_none() => Data::Optional(None),
        Some(TypeKind::Optional(item)) => from_python(value, Some(item))?,
        Some(TypeKind::Sequence(item)) => Data::Sequence(
            value.try_iter()?.map(|each| from_python(&each?, Some(item))).collect::<PyResult<_>>()?,
        ),
        Some(TypeKind::Map(key, item)) => {
            let entries = value.cast::<PyDict>()?;
            Data::Map {
                keys: from_numpy(&entries.keys(), Some(*key))?,
                values: from_numpy(&entries.values(), item.elem())?,
            }
        }
        _ => Data::Tensor(from_numpy(value, ty.and_then(Type::elem))?),
    })
}

/// An array keeps its own type. Python's numbers and lists get the `wanted` one.
fn from_numpy(value: &Bound<PyAny>, wanted: Option<ElemType>) -> PyResult<Array> {
    let numpy = value.py().import("numpy")?;
    let mut array = numpy.call_method1("asarray", (value,))?;
    let shape: Vec<usize> = array.getattr("shape")?.extract()?;
    let is_plain = !value.hasattr("dtype")?;
    if "OSU".contains(array.getattr("dtype")?.getattr("kind")?.extract::<char>()?) {
        let text = |item: Bound<PyAny>| match item.cast::<PyBytes>() {
            Ok(bytes) => Ok(Bytes::copy_from_slice(bytes.as_bytes())),
            Err(_) => item
                .extract::<String>()
                .map(Bytes::from)
                .map_err(|_| usage(format!("{item:?} is no tensor element"))),
        };
        let items = array.call_method0("ravel")?.try_iter()?;
        return Ok(Array::from_strings(&shape, items.map(|item| text(item?)).collect::<PyResult<_>>()?));
    }
    let own = element_type(&array.getattr("dtype")?.getattr("name")?.extract::<String>()?)?;
    let fits = |wanted: &ElemType| wanted.is_float() || (wanted.is_int() && own.is_int());
    let elem = wanted.filter(|wanted| is_plain && fits(wanted)).unwrap_or(own).in_numpy();
    // From the plain value again, so that NumPy refuses an integer that is out of range.
    array = numpy.call_method1("asarray", (value, elem.name()))?;
    let bytes = array.call_method0("tobytes")?;
    let array = Array::from_packed(elem, &shape, bytes.cast::<PyBytes>()?.as_bytes());
    Ok(array.ok_or_else(|| usage("an array's bytes do not fit its shape"))?.narrowed_from_numpy(wanted))
}

pub fn to_python<'py>(py: Python<'py>, data: &Data) -> PyResult<Bound<'py, PyAny>> {
    match data {
        Data::Tensor(array) => to_numpy(py, array),
        Data::Sequence(items) => {
            items.iter().map(|item| to_python(py, item)).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        Data::Optional(item) => {
            item.as_ref().map(|item| to_python(py, item)).transpose()?.into_bound_py_any(py)
        }
        Data::Map { keys, values } => {
            let list = |array| to_numpy(py, array)?.call_method0("tolist");
            let pairs = py.import("builtins")?.call_method1("zip", (list(keys)?, list(values)?))?;
            PyDict::from_sequence(&pairs).map(Bound::into_any)
        }
    }
}

pub fn to_numpy<'py>(py: Python<'py>, array: &Array) -> PyResult<Bound<'py, PyAny>> {
    let (numpy, array) = (py.import("numpy")?, array.converted(array.elem().in_numpy()));
    let flat = if array.elem() == ElemType::String {
        let texts = PyList::new(py, array.strings().iter().map(|text| String::from_utf8_lossy(text)))?;
        numpy.call_method1("array", (texts, "object"))?
    } else {
        numpy.call_method1("frombuffer", (PyByteArray::new(py, &array.packed()), array.elem().name()))?
    };
    flat.call_method1("reshape", (PyTuple::new(py, array.shape())?,))
}
